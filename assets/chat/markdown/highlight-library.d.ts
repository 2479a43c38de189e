// Types for highlight.js, which is installed under .web, where the type check does not look.
declare module "highlight.js/lib/common" {
  const hljs: {
    getLanguage(name: string): object | undefined;
    highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string };
  };
  export default hljs;
}
