/** The files that are protected wherever in a project they are. */

import { basename } from "node:path";
import { entryAt } from "../project/reading.ts";

export interface Rule {
  /** A hidden file can be neither read nor written. Any other protected file can be read. */
  readonly hidden: boolean;
  /** symbi acts on what it says, so not even a manifest can make it writable. */
  readonly governs: boolean;
  readonly reason: string;
}

const readOnly = (what: string): Rule => ({ hidden: false, governs: false, reason: `no script may write ${what}` });
const hidden = (what: string): Rule => ({ hidden: true, governs: false, reason: `no script may touch ${what}` });
const governing = (rule: Rule): Rule => ({ ...rule, governs: true });

export const STATE = governing(hidden("the .symbiont folder"));
export const MEMORY = governing(hidden("agents' memory"));
export const CONFIGURATION = governing(readOnly("configuration files"));
export const GOVERNED = governing(readOnly("the folders of policies, tools, scopes and agents"));
export const IMPORTED = governing(readOnly("a file that the project imports"));
export const PRIVATE_KEY = hidden("private keys");

/** The third group of a memory folder's UUID. By it, such a folder is known wherever a block has put it. */
export const MEMORY_MARK = "85b1";

const CREDENTIALS = `.ssh .aws .azure .gnupg .kube .docker .npmrc .yarnrc.yml .pypirc .netrc _netrc .pgpass .my.cnf
  .git-credentials .htpasswd .vault-token .dev.vars .terraformrc`;

/** An editor, a shell, a package manager, git or a CI service runs what these say, without being told to. */
const RUN_BY_OTHERS = `.github .gitlab .gitlab-ci.yml .gitea .forgejo .circleci .buildkite .travis.yml Jenkinsfile
  azure-pipelines.yml bitbucket-pipelines.yml .vscode .idea .zed .devcontainer .devcontainer.json .nvim.lua .exrc
  .claude .cursor .mcp.json .husky .githooks .gitconfig .gitmodules .pre-commit-config.yaml lefthook.yml .yarn .yarnrc
  .pnpmfile.cjs bunfig.toml .cargo .venv mise.toml .mise.toml .bashrc .bash_profile .profile .zshrc .zshenv .zprofile`;

function anyOf(names: string): RegExp {
  return new RegExp(`^(?:${names.split(/\s+/).map(RegExp.escape).join("|")})$`, "i");
}

/** In any letter case, since some file systems ignore it. The hidden come first. */
const RULES_BY_NAME: readonly (readonly [RegExp, Rule])[] = [
  [/^\.symbiont$/i, STATE],
  [/^\.git$/i, hidden("the .git folder")],
  [/^\.env|\.env$/i, governing(hidden(".env files"))],
  [new RegExp(`^[\\da-f]{8}-[\\da-f]{4}-${MEMORY_MARK}-a[\\da-f]{3}-[\\da-f]{12}$`, "i"), MEMORY],
  [/^mcp-config\.toml$/i, governing(hidden("mcp-config.toml, which may hold credentials"))],
  [anyOf(CREDENTIALS), hidden("credentials")],
  [/^id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]+)?$|\.(?:key|p8|p12|pfx|ppk|jks|keystore)$/i, PRIVATE_KEY],
  [/\.(?:symbi|dsl)$/i, governing(readOnly("agent source files"))],
  [/^symbiont\.|^toolclad\.toml$/i, CONFIGURATION],
  [/^(?:deno\.jsonc?|package\.json|node_modules)$/i, readOnly("Deno's configuration or packages")],
  [anyOf(RUN_BY_OTHERS), readOnly("what other programs will execute")],
  [/\.code-workspace$/i, readOnly("what other programs will execute")],
];

/** Of one part of a path. */
export function ruleForName(name: string): Rule | undefined {
  return RULES_BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
}

/** Such a file is as often a certificate or plain data, so its text decides. */
export function mayHoldKey(name: string): boolean {
  return /\.pem$/i.test(name) ||
    (/^[^.]+(?:\.(?:json|txt|asc))?$/i.test(name) && /key|secret|credential|service.?account|adminsdk/i.test(name));
}

const SEARCHED_BYTES = 32 * 1024;

/** The opening line alone may be an example. A line break is `\n` inside JSON. */
const KEY_TEXT = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----[^]{0,200}?[A-Za-z\d+/]{40}/;

export function holdsPrivateKey(path: string): boolean {
  if (!mayHoldKey(basename(path))) return false;
  try {
    if (!entryAt(path)?.isFile) return false;
    using file = Deno.openSync(path);
    const head = new Uint8Array(SEARCHED_BYTES);
    return KEY_TEXT.test(new TextDecoder().decode(head.subarray(0, file.readSync(head) ?? 0)));
  } catch (thrown) {
    return !(thrown instanceof Deno.errors.NotFound);
  }
}
