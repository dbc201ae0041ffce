import type { Page } from "./entry.ts";

export const TIME: Page = {
  topic: "time",
  title: "Time",
  entries: [
    {
      signature: "now() -> datetime",
      doc: "The present time. Datetimes compare, subtract to a duration, and move by one.",
      example: ['now() > parse_time("2020-01-01")', "true"],
    },
    {
      signature: "parse_time(value: string | integer, pattern?: string, zone?: string) -> datetime",
      doc:
        "Reads an ISO 8601 date or time, seconds since 1970, or a text by a pattern as `format_time` has it, but for weeks. " +
        'A time without an offset is in the zone, such as `"Europe/Berlin"`, or else in UTC. ' +
        "Milliseconds are an error, as is a time that the zone's clocks skip or show twice.",
      example: ['parse_time("2030-05-06T09:00+09:00")', "2030-05-06T00:00:00Z"],
    },
    {
      signature: "format_time(time: datetime | string | integer, pattern?: string, zone?: string) -> string",
      doc: "A time in UTC or in a zone, by a strftime pattern such as `%Y-%m-%d %H:%M:%S`. Without one, ISO 8601. " +
        "Dates: `%Y %y %C %m %B %b %h %d %e %o %j %F %D %x %v`. Weeks: `%A %a %u %w %U %W`, and ISO's `%G %g %V`. " +
        "Times: `%H %k %I %l %p %P %M %S %T %R %r %X %c %s %z %:z %Z`, `%L` for milliseconds and `%f` for microseconds. " +
        "Also `%n %t %%`. `%-d` does not pad, and `%_d` pads with spaces.",
      example: ['format_time("2030-05-06", "%d %b %Y")', '"06 May 2030"'],
    },
    {
      signature: "timestamp(time?: datetime) -> integer",
      doc: "Whole seconds since 1970, of a time or of now.",
      example: ['timestamp(parse_time("1970-01-02"))', "86400"],
    },
    {
      signature: "sleep(time: duration | number) -> null",
      doc: "Waits for a duration, or for so many milliseconds. Waiting does not count toward the time limit.",
      example: ["sleep(1ms)", "null"],
      waits: true,
    },
    {
      signature: "retry(action: function, times?: integer, delay?: duration) -> any",
      doc:
        "Calls a function until it throws no error, at most `times` in all (3), and gives its result or its last error. " +
        "It waits `delay` (1s) after the first failure, and twice as long after each further one, up to a minute. " +
        "It never repeats a denial, or a call that was cut off and may have done part of its work.",
      gives: "result",
      example: ['let n = 0; retry(() => { n += 1; if n < 2 { throw "busy" }; n }, delay: 1ms)', "2"],
      waits: true,
      acts: true,
    },
  ],
};
