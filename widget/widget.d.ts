/** The `data-*` attributes of the script tag. Give one of the two. */
export interface WidgetAttributes {
  /** The id of a chat client that allows anonymous visitors. */
  "data-client"?: string;
  /** The `talkUrl` of a session that your backend made. */
  "data-talk-url"?: string;
}

/** What the loader fetches to draw the launcher. */
export interface LauncherSettings {
  title: string;
  primaryColor: string;
  openLabel: string;
  closeLabel: string;
}

/** An anonymous visitor's key, or "" when there is none. */
export interface VisitorMessage {
  type: "aivax:visitor";
  key: string;
}

/** What the loader posts to the chat page. */
export type ToChat = VisitorMessage | { type: "aivax:opened" };

/** What the chat page posts to the loader. */
export type FromChat = VisitorMessage | { type: "aivax:ready" } | { type: "aivax:close" };
