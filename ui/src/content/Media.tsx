// Shows base64 as the picture, sound or text that it claims to be, and offers it as a file.

import { useMemo, useState } from "react";
import { Button } from "../controls/Button";
import { formatCount } from "../format/quantities";
import { RASTER_TYPE } from "../payload/tree/image";
import { LongText } from "./LongText";

const AUDIO_TYPE = /^audio\/[\w.+-]+$/i;
const TEXT_TYPE = /^text\/|[/+](?:json|xml)$/i;

interface Props {
  mimeType: string | undefined;
  base64: string;
  /** A URI, whose end names the file. */
  name?: string;
}

export function Media({ mimeType = "", base64, name = "" }: Props) {
  const type = mimeType.replace(/\s*;.*/s, "");
  const bytes = useMemo(() => decode(base64), [base64]);
  const [broken, setBroken] = useState(false);
  if (!bytes) {
    return <p className="text-warn">This {type} data is not valid base64.</p>;
  }

  const source = { src: `data:${type};base64,${base64}`, onError: () => setBroken(true) };
  const fileName = name.split("/").at(-1) || `content.${/\/(\w+)/.exec(type)?.[1] ?? "bin"}`;
  return (
    <div className="flex flex-col items-start gap-1">
      {broken ? (
        <p className="text-warn">The browser cannot read this data as {type}.</p>
      ) : RASTER_TYPE.test(type) ? (
        <img
          {...source}
          alt={`The ${type} that the server sent`}
          className="max-h-80 min-h-6 min-w-6 rounded-sm border border-line bg-hover object-contain"
        />
      ) : AUDIO_TYPE.test(type) ? (
        <audio {...source} controls aria-label={`The ${type} that the server sent`} />
      ) : (
        TEXT_TYPE.test(type) && <LongText text={new TextDecoder().decode(bytes)} mono />
      )}
      <p className="flex items-center gap-2 text-xs text-muted">
        {[type, formatCount(bytes.length, "byte")].filter(Boolean).join(", ")}
        <Button weight="quiet" icon="down" onClick={() => download(bytes, fileName)}>
          Download
        </Button>
      </p>
    </div>
  );
}

function decode(base64: string): Uint8Array<ArrayBuffer> | undefined {
  try {
    const binary = atob(base64);
    return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  } catch {
    return undefined;
  }
}

function download(bytes: Uint8Array<ArrayBuffer>, fileName: string): void {
  // With the server's own media type, the blob's URL could open as a page on this origin.
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}
