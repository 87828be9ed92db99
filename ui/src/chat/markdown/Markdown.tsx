// Draws a model's Markdown. HTML in it stays text, no image is fetched, and only web links are links.

import { memo, type ReactNode } from "react";
import Parser, { type Components } from "react-markdown";
import gfm from "remark-gfm";
import { CopyButton } from "../../controls/CopyButton";
import { ScrollArea } from "../../controls/ScrollArea";
import { piecesOf } from "./pieces";

const PLUGINS = [gfm];

const COMPONENTS: Components = {
  a: ({ href, children }) => <WebLink to={href}>{children}</WebLink>,
  img: ({ src, alt }) => <WebLink to={src}>{alt ? `Image: ${alt}` : "Image"}</WebLink>,
  input: ({ checked }) => (
    <input type="checkbox" disabled checked={checked} aria-label={checked ? "Done" : "To do"} />
  ),
  table: ({ children }) => (
    <ScrollArea label="Table" className="rounded-lg border border-line">
      <table className="data-table">{children}</table>
    </ScrollArea>
  ),
  pre({ node }) {
    const [code] = node?.children.filter((child) => child.type === "element") ?? [];
    const text = code?.children.map((child) => (child.type === "text" ? child.value : "")).join("");
    const language = String(code?.properties.className ?? "").replace("language-", "");
    return <CodeBlock language={language} text={text?.replace(/\n$/, "") ?? ""} />;
  },
};

/** A finished text is parsed whole, since a link may be defined far from where it is used. */
export function Markdown({ text, streaming }: { text: string; streaming: boolean }) {
  const pieces = streaming ? piecesOf(text) : [{ text }];
  return (
    <div dir="auto" className="markdown">
      {pieces.map((piece, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: pieces are only ever added at the end.
        <Piece key={index} {...piece} />
      ))}
    </div>
  );
}

const Piece = memo(function Piece({ text, language }: { text: string; language?: string }) {
  return language === undefined ? (
    <Parser remarkPlugins={PLUGINS} components={COMPONENTS}>
      {text}
    </Parser>
  ) : (
    <CodeBlock language={language} text={text} />
  );
});

function CodeBlock({ language, text }: { language: string; text: string }) {
  return (
    <div className="rounded-lg border border-line bg-panel">
      <div className="flex h-8 items-center justify-between border-b border-line pr-1 pl-3 text-xs text-muted">
        <span className="truncate">{language}</span>
        <CopyButton what="the code" text={text} />
      </div>
      <ScrollArea label="Code" className="px-3 py-2">
        <pre dir="ltr" className="text-xs/5">
          {text}
        </pre>
      </ScrollArea>
    </div>
  );
}

function WebLink({ to = "", children }: { to?: string; children: ReactNode }) {
  return /^https?:\/\//i.test(to) ? (
    <a href={to} title={to} target="_blank" rel="noreferrer" className="link">
      {children}
    </a>
  ) : (
    children
  );
}
