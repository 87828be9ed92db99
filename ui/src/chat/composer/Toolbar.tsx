// What the next turn is run with: its tools, its model and its settings.

import { memo, useState } from "react";
import type { ChatSettings, Provider } from "../../api/model";
import { Icon } from "../../controls/Icon";
import { McpsPopover } from "../tools/McpsPopover";
import { ModelPicker } from "./ModelPicker";
import { SettingsDialog } from "./SettingsDialog";

interface Props {
  providers: Provider[];
  settings: ChatSettings;
  onChange: (settings: ChatSettings) => void;
}

export const Toolbar = memo(function Toolbar({ providers, settings, onChange }: Props) {
  const [editing, setEditing] = useState(false);
  return (
    <>
      <McpsPopover />
      <button
        type="button"
        aria-label="Settings"
        title="System prompt, sampling and approval"
        onClick={() => setEditing(true)}
        className="bar-button"
      >
        <Icon name="sliders" />
      </button>
      <ModelPicker
        providers={providers}
        value={settings}
        onChange={(choice) => onChange({ ...settings, ...choice })}
      />
      {editing && (
        <SettingsDialog settings={settings} onSave={onChange} onClose={() => setEditing(false)} />
      )}
    </>
  );
});
