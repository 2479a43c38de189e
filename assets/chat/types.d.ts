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
  customStyles?: string | null;
  customScripts?: string | null;
  inputModes?: string[] | null;
  uploadUnsupportedFiles?: boolean;
  maxFileBytes?: number;
  maxFiles?: number;
  speaks?: boolean;
}

export interface Bubble {
  id: string;
  role: "user" | "assistant";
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

/** What the browser itself holds. It outlives a lost connection and a restart of the server. */
export interface View {
  look: Look | null;
  strings: Record<string, string>;
  bubbles: Bubble[];
  /** A message that the server has neither stored nor refused yet. */
  outgoing: Outgoing | null;
  answering: boolean;
  offline: boolean;
  scrolledUp: boolean;
  /** An anonymous visitor's key: "" for none, null until the loader has answered. */
  key: string | null;
  hasLoader: boolean;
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

export interface BridgeProps {
  connection: string;
  settings: { look: Look; strings: Record<string, string> } | null;
  issuedKey: string;
  change: { serial: number; keep: number; add: Bubble[] } | null;
  refusal: { id: string } | null;
  answering: boolean;
  onResume: (key: string) => void;
  onSend: (id: string, text: string, key: string, fileIds: string[]) => void;
}
