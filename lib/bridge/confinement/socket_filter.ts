/**
 * A seccomp filter for tier 1. A network namespace does not stop a connection to a socket in the file system, nor does
 * a read-only mount, and such a socket can be anywhere. So only the kinds of socket that the namespace does hold in can
 * be made. The filter is classic BPF over `struct seccomp_data`, as seccomp(2) describes.
 */

const MACHINES = {
  x86_64: { audit: 0xc000003e, socket: 41, socketpair: 53 },
  aarch64: { audit: 0xc00000b7, socket: 198, socketpair: 199 },
} as const;

/** It can make sockets without the calls above. */
const IO_URING_SETUP = 425;

/** From here up are the calls of the x32 interface, under other numbers. */
const X32 = 0x40000000;

const [AF_INET, AF_INET6, AF_NETLINK] = [2, 10, 16];
const [SOCK_STREAM, SOCK_SEQPACKET, SOCK_TYPE_MASK] = [1, 5, 0xf];
const [NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
const [ALLOW, REFUSE] = [0x7fff0000, 0x00050000 | 1 /* EPERM */];

type Instruction = readonly [code: number, operand: number, skipIfTrue?: number, skipIfFalse?: number];

const returnIf = (test: number, operand: number, verdict: number): Instruction[] => [
  [test, operand, 0, 1],
  [RETURN, verdict],
];

function forCall(number: number, load: readonly Instruction[], allowed: readonly number[]): Instruction[] {
  const body: Instruction[] = [...load, ...allowed.flatMap((each) => returnIf(IF_EQUAL, each, ALLOW)), [
    RETURN,
    REFUSE,
  ]];
  return [[IF_EQUAL, number, 0, body.length], ...body];
}

export function socketFilter(): Uint8Array {
  const { audit, socket, socketpair } = MACHINES[Deno.build.arch];
  const program: Instruction[] = [
    [LOAD, ARCHITECTURE],
    [IF_EQUAL, audit, 1, 0],
    [RETURN, REFUSE],
    [LOAD, NUMBER],
    ...returnIf(IF_AT_LEAST, X32, REFUSE),
    ...returnIf(IF_EQUAL, IO_URING_SETUP, REFUSE),
    ...forCall(socket, [[LOAD, FIRST_ARGUMENT]], [AF_INET, AF_INET6, AF_NETLINK]),
    // Programs use a pair as a pipe. One for datagrams could still send to any address.
    ...forCall(socketpair, [[LOAD, SECOND_ARGUMENT], [AND, SOCK_TYPE_MASK]], [SOCK_STREAM, SOCK_SEQPACKET]),
    [RETURN, ALLOW],
  ];
  const bytes = new DataView(new ArrayBuffer(8 * program.length));
  for (const [i, [code, operand, skipIfTrue = 0, skipIfFalse = 0]] of program.entries()) {
    bytes.setUint16(8 * i, code, true);
    bytes.setUint8(8 * i + 2, skipIfTrue);
    bytes.setUint8(8 * i + 3, skipIfFalse);
    bytes.setUint32(8 * i + 4, operand, true);
  }
  return new Uint8Array(bytes.buffer);
}
