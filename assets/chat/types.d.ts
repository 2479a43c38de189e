/** The client parameters that a visitor's page needs. */
export interface Look {
  pageTitle?: string | null;
  primaryColor?: string | null;
  logoImageUrl?: string | null;
  helloLabel?: string | null;
  helloSubLabel?: string | null;
  textAreaPlaceholder?: string | null;
  suggestionButtons?: { label: string; prompt: string }[] | null;
  customStyles?: string | null;
  customScripts?: string | null;
}

export interface Bubble {
  id: string;
  role: "user" | "assistant";
}

export interface Outgoing {
  id: string;
  text: string;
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
}

export interface BridgeProps {
  connection: string;
  settings: { look: Look; strings: Record<string, string> } | null;
  issuedKey: string;
  change: { serial: number; keep: number; add: Bubble[] } | null;
  refusal: { id: string } | null;
  answering: boolean;
  onResume: (key: string) => void;
  onSend: (id: string, text: string, key: string) => void;
}
