/** Running symbi where its output can be read. A task would not do: VS Code expands any `${…}` in a task's words. */

import { type ChildProcess, spawn } from "node:child_process";
import * as vscode from "vscode";
import { executableOrTell } from "./executables.ts";
import { type Agent, chooseTarget } from "./target.ts";
import { runWords, testWords } from "./words.ts";

const CTRL_C = "\x03";

export async function runFile(uri?: vscode.Uri, agent?: Agent): Promise<void> {
  // From a menu, the second argument is the editor's group.
  const target = await chooseTarget(uri, agent?.name ? agent : undefined);
  if (target) show(target.root, runWords(target));
}

export async function testFile(uri?: vscode.Uri, title?: string): Promise<void> {
  const target = await chooseTarget(uri);
  if (target) show(target.root, testWords(target, title));
}

function show(cwd: string, words: readonly string[]): void {
  const symbi = executableOrTell("path");
  if (!symbi) return;
  for (const old of vscode.window.terminals) {
    if (
      "pty" in old.creationOptions && old.creationOptions.pty instanceof Command && old.creationOptions.pty.hasEnded
    ) old.dispose();
  }
  vscode.window.createTerminal({ name: `symbi ${words[0]}`, pty: new Command(symbi, words, cwd) }).show(true);
}

class Command implements vscode.Pseudoterminal {
  readonly #output = new vscode.EventEmitter<string>();
  readonly onDidWrite = this.#output.event;
  hasEnded = false;
  #child?: ChildProcess;

  constructor(readonly executable: string, readonly words: readonly string[], readonly cwd: string) {}

  open(): void {
    const write = (text: string) => this.#output.fire(text.replaceAll("\n", "\r\n"));
    const child = this.#child = spawn(this.executable, this.words, {
      cwd: this.cwd,
      stdio: ["ignore", "pipe", "pipe"],
    });
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", write);
    child.on("error", ({ message }) => write(`Cannot start symbi: ${message}\n`));
    child.on("close", (status, signal) => {
      this.hasEnded = true;
      write(signal ? `\nEnded by ${signal}\n` : `\nExited with ${status}\n`);
    });
  }

  handleInput(text: string): void {
    if (text === CTRL_C) this.#child?.kill("SIGINT");
  }

  close(): void {
    this.#child?.kill();
  }
}
