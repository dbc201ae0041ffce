import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { readAttachment } from "../../bridge/files.ts";
import type { Attachment, Message } from "../../bridge/models/conversation.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { describe, type Value } from "../../eval/values.ts";

/** By a file's first bytes, in hexadecimal. A provider refuses an image whose type is stated wrongly, as its name may. */
const MEDIA_TYPES: Readonly<Record<string, RegExp>> = {
  "image/png": /^89504e47/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^47494638/,
  "image/webp": /^52494646.{8}57454250/,
  "application/pdf": /^255044462d/,
};

/** Each file is a read, with all that a read needs. */
export function* userMessage(
  bridge: Bridge,
  cx: RunContext,
  content: string,
  paths: string | readonly Value[] = [],
): Task<Message> {
  const attachments: Attachment[] = [];
  for (const path of typeof paths === "string" ? [paths] : paths) {
    if (typeof path !== "string") {
      throw new Failure("type", `Option "attach" takes paths, and was given ${describe(path)}`);
    }
    const base64 = yield* readAttachment(bridge, cx, "read_file", path);
    const start = Uint8Array.fromBase64(base64.slice(0, 16)).toHex();
    const media_type = Object.keys(MEDIA_TYPES).find((type) => MEDIA_TYPES[type].test(start));
    if (!media_type) {
      const hint = "To send a text file, put read_file(path) in the prompt";
      throw new Failure("value", `Cannot attach ${cite(path)}: it is no PNG, JPEG, GIF, WebP or PDF`, hint);
    }
    attachments.push({ name: path.split("/").at(-1)!, media_type, base64 });
  }
  return { role: "user", content, ...attachments.length > 0 && { attachments } };
}
