// One conversation with the scripted model, held through the API of a running Staple.

import type { Api, Model } from "../../../servers/model/model.ts";
import { ask, expect, type Staple, type StapleNode, type Target } from "../../catalog/rig.ts";
import { Feed } from "./feed.ts";
import type { Conversation, Message, ToolCall } from "./shapes.ts";

export interface TurnOptions {
  replace?: string;
  settings?: object;
  tools?: Record<string, string[]>;
}

/** For a server whose tools have no hints, and so would each wait for approval. */
export const unasked: TurnOptions = { settings: { approval: "never" } };

/** How a turn ended: its last message, and the calls of all its rounds. */
export interface Outcome extends Message {
  calls: ToolCall[];
  rounds: Message[];
}

export class Chat<Node extends Pick<StapleNode, "api"> = StapleNode> {
  node: Node;
  model: Model;
  /** The ids of the provider and of the conversation. */
  provider = "";
  id = "";
  /** The selection that a turn has by default: every tool of every server. */
  readonly tools: Record<string, string[]> = {};

  constructor(node: Node, model: Model) {
    this.node = node;
    this.model = model;
  }

  static async open(staple: Staple, model: Model, api: Api, target: Target): Promise<Chat> {
    const node = await staple.up(target);
    return Chat.at(node, model, api, node.mcp_id);
  }

  /** Begins one on a node that is running, with the tools of this instance. */
  static async at<Node extends Pick<StapleNode, "api">>(
    node: Node,
    model: Model,
    api: Api,
    mcp: string,
  ): Promise<Chat<Node>> {
    const chat = new Chat(node, model);
    const provider = { name: "Scripted", api, base_url: model.url, key: model.key };
    chat.provider = (await chat.must("POST", "/providers", provider)).id;
    await Promise.all([chat.discover(mcp), chat.startAfresh()]);
    return chat;
  }

  get path(): string {
    return `/conversations/${this.id}`;
  }

  ask(method: string, path: string, body?: object) {
    return ask(this.node, method, path, body);
  }

  async must(method: string, path: string, sent?: object) {
    const { status, text, body } = await this.ask(method, path, sent);
    if (status >= 300) throw new Error(`${method} ${path} was refused with ${status}: ${text}`);
    return body;
  }

  async startAfresh(): Promise<void> {
    this.id = (await this.must("POST", "/conversations", {})).id;
  }

  /** Adds a server and selects its tools. Gives the id of its instance. */
  async add(name: string, url: string): Promise<string> {
    const server = await this.must("POST", "/servers", { name, url });
    const { id } = await this.must("POST", "/mcps", { server_id: server.id, name });
    await this.discover(id);
    return id;
  }

  async discover(mcp: string): Promise<void> {
    const { tools } = await this.must("POST", `/mcps/${mcp}/tools/refresh`);
    this.tools[mcp] = tools.map(({ name }: { name: string }) => name);
  }

  read(): Promise<Conversation> {
    return this.must("GET", this.path);
  }

  async feed(): Promise<Feed> {
    return new Feed(await this.node.api(`/api/v1${this.path}/feed`));
  }

  turnRequest(text?: string, { replace, settings, tools = this.tools }: TurnOptions = {}): object {
    const chosen = { provider: this.provider, model: "scripted-small", ...settings };
    return { text, replace, tools, settings: chosen };
  }

  /** Starts a turn. With no text, it is a retry. */
  async begin(text?: string, options?: TurnOptions): Promise<Feed> {
    await this.must("POST", `${this.path}/turns`, this.turnRequest(text, options));
    return this.feed();
  }

  /** Waits for a turn's end, by which its feed must have told just what is stored. */
  async outcome(feed: Feed): Promise<Outcome> {
    const messages = await feed.end();
    expect(await this.read()).toMatchObject({ running: false, messages });
    const rounds = messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);
    const calls = rounds.flatMap(({ tool_calls }) => tool_calls);
    return { ...rounds[rounds.length - 1], rounds, calls };
  }

  async say(text?: string, options?: TurnOptions): Promise<Outcome> {
    return this.outcome(await this.begin(text, options));
  }

  stop(): Promise<unknown> {
    return this.must("POST", `${this.path}/stop`);
  }

  /** The strict provider must accept what is stored, with one more message after it. */
  async expectToGoOn(): Promise<void> {
    this.model.script("Gladly.");
    expect(await this.say("Go on")).toMatchObject({ error: null, text: "Gladly." });
  }
}
