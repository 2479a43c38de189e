declare module "$/utils/context" {
  export const EventLoopContext: import("react").Context<[addEvents: unknown, connectErrors: Error[]]>;
}

// Reflex installs react-dom with the pages, so the type check does not have it.
declare module "react-dom" {
  export function flushSync(update: () => void): void;
  export function createPortal(children: import("react").ReactNode, container: Element): import("react").ReactPortal;
}
