declare module "$/utils/context" {
  export const EventLoopContext: import("react").Context<[addEvents: unknown, connectErrors: Error[]]>;
}
