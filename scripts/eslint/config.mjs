// The HTML report's scripts are concatenated into one classic script.
import js from "@eslint/js";
import globals from "globals";

export default [
    js.configs.recommended,
    {languageOptions: {sourceType: "script", globals: globals.browser}},
];
