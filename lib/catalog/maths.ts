import type { Page } from "./entry.ts";

export const MATHS: Page = {
  topic: "maths",
  title: "Maths",
  entries: [
    {
      signature: "div(dividend: number, divisor: number) -> integer",
      doc: "Division that cuts the fraction off, toward zero.",
      example: ["div(7, 2)", "3"],
    },
    {
      signature: "abs(value: number | duration | size) -> number | duration | size",
      doc: "The value without its sign.",
      example: ["abs(-3)", "3"],
    },
    {
      signature: "floor(value: number) -> integer",
      doc: "The nearest integer at or below.",
      example: ["floor(-2.5)", "-3"],
    },
    {
      signature: "ceil(value: number) -> integer",
      doc: "The nearest integer at or above.",
      example: ["ceil(2.1)", "3"],
    },
    {
      signature: "round(value: number, digits?: integer) -> number",
      doc: "The nearest integer, or the nearest number with so many decimal places. Halves go away from zero.",
      example: ["round(1.005, 2)", "1.01"],
    },
    {
      signature: "sqrt(value: number) -> number",
      doc: "The square root.",
      example: ["sqrt(16)", "4.0"],
    },
    {
      signature: "pow(base: number, exponent: number) -> number",
      doc: "A power. It is an exact integer when both are integers and the exponent is not negative.",
      example: ["pow(2, 62)", "4611686018427387904"],
    },
    {
      signature: "exp(value: number) -> number",
      doc: "The number e to a power.",
      example: ["exp(0)", "1.0"],
    },
    {
      signature: "ln(value: number) -> number",
      doc: "The natural logarithm. (`log` writes a log line.)",
      example: ["ln(1)", "0.0"],
    },
    {
      signature: "log10(value: number) -> number",
      doc: "The logarithm to base 10.",
      example: ["log10(1000)", "3.0"],
    },
    {
      signature: "sin(radians: number) -> number",
      doc: "The sine.",
      example: ["sin(0)", "0.0"],
    },
    {
      signature: "cos(radians: number) -> number",
      doc: "The cosine.",
      example: ["cos(0)", "1.0"],
    },
    {
      signature: "min(...values: any) -> any",
      doc: "The least of several values, or of one list.",
      example: ["min(3, 1, 2)", "1"],
    },
    {
      signature: "max(...values: any) -> any",
      doc: "The greatest of several values, or of one list.",
      example: ["max([90s, 1m])", "90s"],
    },
    {
      signature: "clamp(value: any, low: any, high: any) -> any",
      doc: "The value, or the bound that it passes.",
      example: ["clamp(15, 0, 10)", "10"],
    },
    {
      signature: "sum(values: list) -> number | duration | size",
      doc: "The total of numbers, durations or sizes.",
      example: ["sum([1, 2, 3.5])", "6.5"],
    },
    {
      signature: "mean(values: list) -> number | duration | size",
      doc: "The arithmetic mean.",
      example: ["mean([1, 2, 6])", "3.0"],
      aliases: ["avg"],
    },
    {
      signature: "median(values: list) -> number | duration | size",
      doc: "The middle value, or the mean of the middle two.",
      example: ["median([9, 1, 2, 4])", "3.0"],
    },
    {
      signature: "random() -> number",
      doc: "A random number from 0 up to, but not including, 1. Not for secrets.",
      example: ["random() < 1", "true"],
    },
    {
      signature: "random_int(low: integer, high: integer) -> integer",
      doc: "A random integer from low to high, both included. Not for secrets.",
      example: ["random_int(4, 4)", "4"],
    },
  ],
};
