import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/.*/", "aivax_app/frontend/built/", "data/", "dist/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  {
    files: ["**/*.jsx"],
    languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } },
    // This rule does not see that JSX uses a component.
    rules: { "no-unused-vars": ["error", { varsIgnorePattern: "^[A-Z]" }] },
  },
];
