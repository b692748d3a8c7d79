import type { ReactNode } from "react";
import { formatCount } from "./format";
import { classes, type Tone } from "./layout";
import "./charts.css";

export interface Bar {
  label: string;
  value: number;
  /** A further amount, drawn hatched after the value. */
  extra?: number;
  /** What is printed beside the bar. By default, the value. */
  text?: string;
  current?: boolean;
}

/** Horizontal bars. It is a table underneath, so every figure can be read aloud. */
export function BarChart(props: { label: string; bars: Bar[]; max?: number; tone?: Tone }) {
  const max = props.max ?? Math.max(1, ...props.bars.map((bar) => bar.value + (bar.extra ?? 0)));
  const width = (value: number) => ({ width: `${(100 * value) / max}%` });
  return (
    <table className="bar-chart" aria-label={props.label} data-tone={props.tone ?? "accent"}>
      <tbody>
        {props.bars.map((bar) => (
          <tr key={bar.label} className={classes(bar.current && "bar-current")}>
            <th scope="row">{bar.label}</th>
            <td>
              <div className="bar-cell">
                <span className="bar-track">
                  <span className="swatch" style={width(bar.value)} />
                  {!!bar.extra && <span className="swatch swatch-hatched" style={width(bar.extra)} />}
                </span>
                <span className="bar-text">{bar.text ?? formatCount(bar.value)}</span>
              </div>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export interface Series {
  label: string;
  tone: Tone;
  hatched?: boolean;
}

export function Legend({ series, children }: { series: Series[]; children?: ReactNode }) {
  return (
    <div className="legend">
      {series.map(({ label, tone, hatched }) => (
        <span key={label} data-tone={tone}>
          <span className={classes("swatch", hatched && "swatch-hatched")} />
          {label}
        </span>
      ))}
      {children}
    </div>
  );
}

/** Stacked columns over time. Each column has one value for each of the series. */
export function ColumnChart(props: {
  label: string;
  series: Series[];
  columns: { label: string; values: number[] }[];
  height?: number;
}) {
  const { label, series, columns, height = 72 } = props;
  const max = Math.max(1, ...columns.map(({ values }) => values.reduce((sum, value) => sum + value, 0)));
  return (
    <figure className="column-chart" aria-label={label}>
      <div className="columns" style={{ height }}>
        {columns.map((column, at) => {
          const figures = series.map((s, i) => `${s.label} ${formatCount(column.values[i] ?? 0)}`);
          const text = `${column.label}: ${figures.join(", ")}`;
          return (
            <div key={at} role="img" aria-label={text} title={text}>
              {column.values.map(
                (value, i) =>
                  value > 0 && (
                    <span
                      key={i}
                      className="swatch"
                      data-tone={series[i]?.tone}
                      style={{ height: `${(100 * value) / max}%` }}
                    />
                  ),
              )}
            </div>
          );
        })}
      </div>
      <figcaption>
        <span>{columns.at(0)?.label}</span>
        <Legend series={series} />
        <span>{columns.at(-1)?.label}</span>
      </figcaption>
    </figure>
  );
}
