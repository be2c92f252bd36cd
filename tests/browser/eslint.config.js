import javascript from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

// The type checker knows the browser's globals.
export default defineConfig(javascript.configs.recommended, typescript.configs.strict, { rules: { "no-undef": "off" } });
