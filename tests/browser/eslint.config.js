import js from "@eslint/js";
import globals from "globals";

// `npm run lint` runs ESLint in the repository's root, to which these patterns are relative.
export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      curly: "error",
      eqeqeq: "error",
      "max-lines-per-function": ["error", 50],
      "no-var": "error",
      "one-var": ["error", "never"],
      "prefer-const": "error",
    },
  },
  {
    files: ["tests/browser/**", "web/build.js"],
    languageOptions: { globals: globals.nodeBuiltin },
  },
];
