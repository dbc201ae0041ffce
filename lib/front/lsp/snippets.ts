/** By the word that each begins with. */
export const SNIPPETS: Readonly<Record<string, string>> = {
  agent: "agent ${1:name}(${2:input: String}) {\n\tcapabilities = [$3]\n\n\twith timeout = 30s {\n\t\t$0\n\t}\n}",
  behavior: "behavior ${1:Name} {\n\tinput { $2 }\n\tsteps {\n\t\t$0\n\t}\n}",
  function: "function ${1:name}($2) {\n\t$0\n}",
  struct: "struct ${1:Name} {\n\t${2:field}: ${0:string}\n}",
  enum: "enum ${1:Name} { ${2:first}, ${0:second} }",
  import: 'import { $0 } from "${1:lib/name.symbi}"',
  policy: "policy ${1:name} {\n\tdeny: ${0:write}\n}",
  test: 'test "${1:name}" {\n\t$0\n}',
  with: "with timeout = ${1:30s} {\n\t$0\n}",
  if: "if ${1:condition} {\n\t$0\n}",
  for: "for ${1:item} in ${2:items} {\n\t$0\n}",
  while: "while ${1:condition} {\n\t$0\n}",
  match: "match ${1:value} {\n\t${2:pattern} => ${3:result},\n\t_ => ${0:null},\n}",
  try: "try {\n\t$1\n} catch (${2:error}) {\n\t$0\n}",
};
