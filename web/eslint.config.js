import js from "@eslint/js";

const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Users' text stays text. Use append or textContent.",
}));

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-restricted-properties": ["error", ...parsesMarkup],
      // tsc knows the browser's globals, and checks every name.
      "no-undef": "off",
    },
  },
];
