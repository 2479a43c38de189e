import type { ChatMessage, ToolDescription, WidgetError } from "../../widget/widget";

/** The client parameters that a visitor's page needs. */
export interface Look {
  pageTitle?: string | null;
  primaryColor?: string | null;
  theme?: "Light" | "Dark" | "Auto";
  logoImageUrl?: string | null;
  helloLabel?: string | null;
  helloSubLabel?: string | null;
  textAreaPlaceholder?: string | null;
  suggestionButtons?: { label: string; prompt: string }[] | null;
  languageCode?: string | null;
  privacyNotice?: string | null;
  privacyUrl?: string | null;
  allowFeedback?: boolean;
  allowHandoffRequest?: boolean;
  customStyles?: string | null;
  customScripts?: string | null;
  inputModes?: string[] | null;
  uploadUnsupportedFiles?: boolean;
  maxFileBytes?: number;
  maxFiles?: number;
  speaks?: boolean;
  /** Whether the lead form is shown before the chat. */
  leadForm?: "Required" | "Optional" | null;
}

export interface Bubble {
  parts: { kind: string; status?: string }[];
  id: string;
  role: "user" | "assistant" | "notice";
  /** The support member who wrote it, or whom a notice is about. */
  author: string;
  message_id: string;
  content: string;
  note: string;
}

/** A file that the server holds. `id` is empty for media that came inline through the API. */
export interface Attached {
  id: string;
  name: string;
  kind: string;
  size: number;
}

/** A file in the composer. It is on its way until it has either `stored` or `problem`. */
export interface Upload {
  id: number;
  file: File;
  isVoiceNote: boolean;
  percent: number;
  stored?: Attached;
  problem?: string;
  canRetry?: boolean;
}

export interface Outgoing {
  id: string;
  text: string;
  uploads: Upload[];
}

export interface Settings {
  look: Look;
  strings: Record<string, string>;
  digest: string;
}

/** What the browser itself holds. It outlives a lost connection and a restart of the server. */
export interface View {
  /** Names `look` and `strings` to the server, which sends them again only if they have changed. */
  digest: string;
  look: Look | null;
  strings: Record<string, string>;
  bubbles: Bubble[];
  /** A message that the server has neither stored nor refused yet. */
  outgoing: Outgoing | null;
  answering: boolean;
  offline: boolean;
  /** The server has not been heard for too long, though the socket may look open. */
  isSilent: boolean;
  scrolledUp: boolean;
  /** The visitor's key: "" for none, null until the loader has answered. */
  key: string | null;
  /** The host page's JWT, or "". */
  identity: string;
  /** Stands for the token's subject. Empty for an anonymous visitor. */
  person: string;
  /** The server has not accepted `identity` yet. */
  isUnproven: boolean;
  /** Goes up whenever the conversation on show is left for another. */
  visit: number;
  /** Goes up whenever the signed-in person changes. */
  departures: number;
  /** Whether the server's state is about this visit, and not the last. */
  isSynced: boolean;
  /** Signing in has replaced an anonymous conversation, which a notice says. */
  isReplaced: boolean;
  /** While a reply is expected, the id of the last message, or "". Later messages count as new on the next page. */
  waitsAfter: string | null;
  /** The one answer whose feedback form is open. */
  commentsOn: string;
  context: string;
  /** The host page's, without its query or fragment. */
  address: string;
  tools: ToolDescription[];
  /** The confirmation card is showing. */
  isAsking: boolean;
  /** Whether an action of the server waits for the visitor to allow it. */
  awaitsApproval: boolean;
  /** What scripts have asked to send. */
  queued: string[];
  /** Whether there is a loader that can close the chat. An inline chat has none. */
  hasLoader: boolean;
  /** Whether the loader's panel is open. */
  isOpen?: boolean;
  isPreview: boolean;
  /** The code for attachments and voice, once something has needed it. */
  media: typeof import("./media/index.js") | null;
  uploads: Upload[];
  /** Send was pressed while a file was on its way. */
  sendsAfterUpload: boolean;
  /** `startedAt` is null while the browser asks for the microphone. */
  recording: { startedAt: number | null } | null;
  speech: { messageId: string; phase: "loading" | "playing" } | null;
  /** Why an attachment, a recording or speech did not work. */
  trouble: string;
}

/** The answer that is being written. */
export interface Draft {
  parts: { kind: string; html?: string }[];
  html: string;
  status: string;
  /** Of the built-in model's download, or -1. */
  percent: number;
}

export interface Change {
  visit: number;
  serial: number;
  keep: number;
  /** An answer that the page has followed comes as edits to its draft. */
  add: (Omit<Bubble, "content"> & { content: string | { draft: string; updates: number; edits: (string | number)[] } })[];
  /** The id of the draft that continues from here. */
  draft: string;
  /** The last few messages of `add`, in the form that the host page's events carry. */
  said: ChatMessage[];
}

export interface BridgeProps {
  connection: string;
  settings: Settings | null;
  issued: { visit: number; identity: string; key: string } | null;
  change: Change | null;
  refusal: { id: string; visit: number } | null;
  errors: (WidgetError & { id: string })[];
  answering: boolean;
  team: { status?: string };
  onResume: (visitor: object, digest: string) => void;
  onDescribe: (page: object) => void;
  onSend: (message: object, visitor: object, page: object) => void;
}

/** What the page uses of a Socket.IO client. */
export interface Socket {
  connected: boolean;
  io: { engine: { close(): void } };
  emit(name: string): void;
  on(name: string, listener: (mark: string | number, ...edits: (string | number)[]) => void): void;
  onAny(listener: () => void): void;
  onAnyOutgoing(listener: () => void): void;
}

export interface Outcome {
  text: string;
  status: "done" | "failed" | "declined" | "cancelled" | "unknown";
}

export interface PageToolsProps {
  connection: string;
  /** The call that the turn waits for. Every tab sees it. */
  call: { id: string; name: string; label: string } | null;
  /** The last call that the server gave this tab to run. */
  granted: { id: string; name: string; arguments: string; started: boolean } | null;
  onClaim: (key: string, id: string, tab: string, starts: boolean) => void;
  onAnswer: (key: string, id: string, outcome: Outcome, page: object) => void;
}

/** A source under an answer. */
export interface Cited {
  number: number;
  title: string;
  url: string | null;
  /** Whether the page can show its passages. */
  opens: boolean;
}

export interface ActionProps {
  part: { id: string; headline: string; values: [string, string][]; status: string; label: string };
  connection: string;
  onDecide: (id: string, allows: boolean) => void;
}
