// Asks before a tunnel's URL is replaced or taken away.

import type { Mcp } from "../../api/model";
import { Code } from "../../controls/Code";
import { FormDialog } from "../../controls/FormDialog";
import { useChangeTunnel } from "../changes";

interface Props {
  mcp: Mcp;
  onClose: () => void;
}

export const TUNNEL_ACTIONS = [
  { name: "Rotate the URL", Dialog: RotateDialog },
  { name: "Revoke the URL", Dialog: RevokeDialog },
];

function RotateDialog({ mcp, onClose }: Props) {
  const rotation = useChangeTunnel(mcp.id, "rotate");
  return (
    <FormDialog
      title={`Give ${mcp.name} a new URL?`}
      action="Rotate"
      dangerous
      status={rotation}
      onSubmit={() => rotation.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="text-muted">
        The current URL stops working at once, so each agent has to be given the new one. A running{" "}
        <Code>staple up</Code> keeps running.
      </p>
    </FormDialog>
  );
}

function RevokeDialog({ mcp, onClose }: Props) {
  const revocation = useChangeTunnel(mcp.id, "revoke");
  return (
    <FormDialog
      title={`Revoke the URL of ${mcp.name}?`}
      action="Revoke"
      dangerous
      status={revocation}
      onSubmit={() => revocation.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="text-muted">
        The URL stops working at once, and a running <Code>staple up</Code> exits. The next run gets
        a new URL. Recordings and settings stay.
      </p>
    </FormDialog>
  );
}
