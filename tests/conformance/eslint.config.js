import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["tests/conformance/*.js"], languageOptions: { globals: globals.node } },
  { files: ["tests/conformance/page/*.js", "shaders/*.js", "tools/**/*.js"], languageOptions: { globals: globals.browser } },
];
