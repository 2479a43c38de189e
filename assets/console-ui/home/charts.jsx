// The home page's charts. A day is a row of figures by name, with its `date`.
import { useState } from "react";
import { locale } from "../reader.js";
import "./home.css";

const HEIGHT = 100;
const BAR_SHARE = 0.7;

/** @type {(date: string) => string} */
const dayName = (date) => new Date(date).toLocaleDateString(locale, { month: "short", day: "numeric", timeZone: "UTC" });

/** @type {(value: number | null, unit?: string, short?: boolean) => string} */
function figure(value, unit, short) {
  if (value === null) return "–";
  if (unit) return value.toLocaleString(locale, { style: "unit", unit, maximumFractionDigits: 2 });
  return value.toLocaleString(locale, short && value >= 1e5 ? { notation: "compact", maximumFractionDigits: 1 } : {});
}

/** Bars by day, stacked if there are several `series`. Its figures are the period's, or the pointed day's.
 * @param {any} props */
export function Chart({ title, about, peakLabel, series, days, totals }) {
  const [pointed, setPointed] = useState(-1);
  /** @type {(day: any, parts?: any[]) => number} */
  const sum = (day, parts = series) => parts.reduce((total, { key }) => total + (day[key] ?? 0), 0);
  const peak = Math.max(0, ...days.map((/** @type {any} */ day) => sum(day)));
  const scale = peak && HEIGHT / peak;
  const shown = days[pointed] ?? totals;
  /** @param {import("react").PointerEvent} event */
  const point = (event) => {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    setPointed(Math.floor(((event.clientX - left) / width) * days.length));
  };
  if (!days.length) return null;
  return (
    <section className="card chart">
      <h3>{title}</h3>
      <p className="figures">
        {series.map((/** @type {any} */ { key, label, unit, tone }) => (
          <span key={key} className={tone}>
            <b>{figure(shown[key], unit, true)}</b> {series.length > 1 && label}
          </span>
        ))}
      </p>
      <p className="note">{shown.date ? dayName(shown.date) : about}</p>
      {/* The table below the charts has the same figures, for keyboards and screen readers. */}
      <svg
        aria-hidden
        viewBox={`0 0 ${days.length} ${HEIGHT}`}
        preserveAspectRatio="none"
        onPointerDown={point}
        onPointerMove={point}
        onPointerLeave={(event) => event.pointerType === "mouse" && setPointed(-1)}
      >
        {days[pointed] && <rect className="pointed" x={pointed} width={1} height={HEIGHT} />}
        {days.map((/** @type {any} */ day, /** @type {number} */ index) =>
          series.map((/** @type {any} */ { key, tone }, /** @type {number} */ level) => (
            <rect
              key={day.date + key}
              className={tone}
              x={index + (1 - BAR_SHARE) / 2}
              y={HEIGHT - sum(day, series.slice(0, level + 1)) * scale}
              width={BAR_SHARE}
              height={(day[key] ?? 0) * scale}
            />
          )),
        )}
      </svg>
      <p className="note" aria-hidden>
        <span>{dayName(days[0].date)}</span>
        <span>{peak > 0 && `${peakLabel} ${figure(peak, series[0].unit, true)}`}</span>
        <span>{dayName(days.at(-1).date)}</span>
      </p>
    </section>
  );
}

/** @param {any} props */
export function DayTable({ title, dayLabel, series, days }) {
  return (
    <details className="day-table">
      <summary>{title}</summary>
      <div className="card" role="region" aria-label={title} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {[dayLabel, ...series.map((/** @type {any} */ one) => one.label)].map((label) => (
                <th key={label} scope="col">
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {days.toReversed().map((/** @type {any} */ day) => (
              <tr key={day.date}>
                <th scope="row">{dayName(day.date)}</th>
                {series.map((/** @type {any} */ { key, unit }) => (
                  <td key={key}>{figure(day[key], unit)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </details>
  );
}
