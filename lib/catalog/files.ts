import type { Page } from "./entry.ts";

export const FILES = {
  topic: "files",
  title: "Files",
  entries: [
    {
      signature: "read_file(path: string, options?: map) -> string",
      doc: "The text of a file in the project. Option: `encoding`.",
      options: { encoding: ["string"] },
      example: ['read_file(write_file("note.txt", "hi"))', '"hi"'],
      effect: "read",
    },
    {
      signature: "write_file(path: string, text: string) -> string",
      doc: "Replaces a file atomically, making its folders if need be, and returns the path.",
      example: ['write_file("out/note.txt", "hi")', '"out/note.txt"'],
      effect: "write",
    },
    {
      signature: "list_files(folder?: string, options?: map) -> list",
      doc: "The sorted paths of the files in a folder, or in the project's root. Option: `recursive`.",
      options: { recursive: ["boolean"] },
      gives: ["string"],
      example: ['write_file("in/a.txt", ""); list_files("in")', '["in/a.txt"]'],
      effect: "read",
    },
  ],
} as const satisfies Page;
