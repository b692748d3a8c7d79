import { Circle, CircleCheck, Lock, Moon, RotateCcw, Trash2 } from "lucide-react";
import { useRef, useState, type KeyboardEvent, type MouseEvent } from "react";
import { api, type effect, type screens } from "@/api";
import {
  Card,
  classes,
  commit,
  Disclosure,
  Facts,
  IconButton,
  kinds,
  modeTitle,
  save,
  Stack,
  VerdictBadge,
  verdicts,
} from "@/ui";
import { CellMenu, verdictOrder } from "./CellMenu";
import styles from "./Modes.module.css";

const moves: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

const clamp = (value: number, last: number) => Math.max(0, Math.min(last, value));

/** The modes by kinds. It is one tab stop: the arrows move within it. */
export function ModeTable({ table }: { table: screens.ModeTable }) {
  const body = useRef<HTMLTableSectionElement>(null);
  const [stop, setStop] = useState({ row: 0, column: 0 });

  function move(event: KeyboardEvent) {
    const step = moves[event.key];
    const rows = body.current?.rows;
    if (!step || !rows || (event.target as HTMLElement).closest("[role=menu]")) return;
    event.preventDefault();
    const buttons = rows[clamp(stop.row + step[0], rows.length - 1)]?.querySelectorAll("button") ?? [];
    buttons[clamp(stop.column + step[1], buttons.length - 1)]?.focus();
  }

  // If the button with the stop has gone, the first one of its row has it.
  const stopRow = clamp(stop.row, table.rows.length - 1);
  const hasAction = (mode?: screens.ModeRow) => !!mode && (!mode.builtin || Object.keys(mode.shipped).length > 0);
  const stopColumn = stop.column > table.kinds.length && !hasAction(table.rows[stopRow]) ? 0 : stop.column;
  const at = (row: number, column: number): Stop => ({
    tabIndex: row === stopRow && column === stopColumn ? 0 : -1,
    onFocus: () => setStop({ row, column }),
  });

  return (
    <Stack>
      <Card flush>
        <table className={styles.table} role="grid" aria-label="Modes by kinds of action" onKeyDown={move}>
          <thead>
            <tr>
              <th scope="col">Mode</th>
              {table.kinds.map((kind) => (
                <KindHeading key={kind} kind={kind} />
              ))}
              <th scope="col">
                <span className="sr-only">Reset or delete</span>
              </th>
            </tr>
          </thead>
          <tbody ref={body}>
            {table.rows.map((mode, row) => (
              <tr key={mode.name} className={classes(mode.name === table.current && styles.current)}>
                <th scope="row">
                  <ModeName mode={mode} current={mode.name === table.current} {...at(row, 0)} />
                </th>
                {table.kinds.map((kind, i) => (
                  <td key={kind}>
                    <CellMenu mode={mode} kind={kind} {...at(row, i + 1)} />
                  </td>
                ))}
                <td>{hasAction(mode) && <RowAction mode={mode} {...at(row, table.kinds.length + 1)} />}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Card>
      <div className={styles.key}>
        {verdictOrder.map((verdict) => (
          <span key={verdict}>
            <VerdictBadge verdict={verdict} /> {verdicts[verdict].meaning}
          </span>
        ))}
      </div>
      <Disclosure title="What the kinds mean">
        <Card>
          <Facts rows={table.kinds.map((kind) => [kinds[kind].label, kinds[kind].meaning])} />
        </Card>
      </Disclosure>
    </Stack>
  );
}

export interface Stop {
  tabIndex: number;
  onFocus: () => void;
}

function KindHeading({ kind }: { kind: effect.Kind }) {
  const { icon: Icon, label, meaning } = kinds[kind];
  return (
    <th scope="col" title={meaning}>
      <Icon />
      {label}
    </th>
  );
}

function ModeName({ mode, current, ...stop }: Stop & { mode: screens.ModeRow; current: boolean }) {
  const Mark = mode.locked ? Lock : current ? CircleCheck : Circle;
  return (
    <button
      className={styles.name}
      title={mode.locked ? "Locked. Unlock it at the foot of this page." : mode.description}
      aria-label={`Use ${modeTitle(mode.name)}`}
      aria-pressed={current}
      aria-disabled={mode.locked}
      onClick={() => current || mode.locked || save(api.modes.choose(mode.name))}
      {...stop}
    >
      <Mark />
      <span className="truncate">{modeTitle(mode.name)}</span>
      {mode.never_asks && mode.name !== "never-prompt" && <Moon role="img" aria-label="Never asks" />}
    </button>
  );
}

function RowAction({ mode, ...stop }: Stop & { mode: screens.ModeRow }) {
  const [verb, icon, propose] = mode.builtin
    ? ["Reset", RotateCcw, api.modes.reset]
    : ["Delete", Trash2, api.modes.delete];

  // The button is about to go, and with a deleted mode its row too. The focus stays in the table.
  function act(event: MouseEvent<HTMLElement>) {
    const row = event.currentTarget.closest("tr");
    (mode.builtin ? row : row?.previousElementSibling)?.querySelector("button")?.focus();
    return commit(propose(mode.name));
  }

  return <IconButton small icon={icon} label={`${verb} ${modeTitle(mode.name)}`} onClick={act} {...stop} />;
}
