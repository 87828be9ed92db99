// Shows the API's timestamps in the reader's time zone.

const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const formatClock = (time: string): string => clock.format(new Date(time));

/** The time of day, with milliseconds where there is room and the date on hover. */
export function ClockTime({ time }: { time: string }) {
  const date = new Date(time);
  return (
    <time dateTime={time} title={calendar.format(date)} className="text-xs text-muted tabular-nums">
      {clock.format(date)}
      <span className="max-md:hidden">.{String(date.getMilliseconds()).padStart(3, "0")}</span>
    </time>
  );
}

export function CalendarTime({ time }: { time: string }) {
  return <time dateTime={time}>{calendar.format(new Date(time))}</time>;
}

/** The time of day if it is today, and otherwise the date too. */
export function RecentTime({ time }: { time: string }) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return (
    <time dateTime={time} title={calendar.format(date)}>
      {(isToday ? clock : calendar).format(date)}
    </time>
  );
}
