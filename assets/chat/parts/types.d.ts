/** The parts that `ui/chat/rich_parts.py` sends. */
export interface ButtonsPart {
  kind: "buttons";
  labels: string[];
  words: Record<string, string>;
}

export interface Card {
  title: string;
  text: string | null;
  price: string | null;
  details: { label: string; value: string }[];
  imageUrl: string | null;
  url: string | null;
  linkLabel: string | null;
}

export interface CardsPart {
  kind: "cards";
  cards: Card[];
  words: Record<string, string>;
}

export interface FormField {
  name: string;
  label: string;
  type: "Text" | "LongText" | "Email" | "Phone" | "Number" | "Date" | "Choice";
  required: boolean;
  options: string[];
}

export interface FormPart {
  kind: "form";
  id: string;
  title: string | null;
  fields: FormField[];
  /** Only on a lead form. */
  consent: string | null;
  words: Record<string, string>;
}

export interface Answers {
  values: Record<string, string>;
  consent: string | null;
}

/** The server's reply to a form: what to send as a message, what is wrong with each field, or a refusal. */
export interface Verdict {
  text?: string;
  problems?: { field: string; message: string }[];
  error?: string;
}
