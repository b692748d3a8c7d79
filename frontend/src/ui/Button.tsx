import { LoaderCircle, type LucideIcon } from "lucide-react";
import { use, useState, type ComponentProps, type MouseEvent } from "react";
import { classes } from "./layout";
import { Attend } from "./toast";
import "./Button.css";

export type ButtonProps = Omit<ComponentProps<"button">, "onClick"> & {
  variant?: "primary" | "secondary" | "ghost" | "danger";
  small?: boolean;
  icon?: LucideIcon;
  busy?: boolean;
  /** While a returned promise is pending the button is busy and takes no click. A rejection is reported. */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
};

export function Button(props: ButtonProps) {
  const { variant = "secondary", small, icon: Icon, busy, onClick, className, children, ...rest } = props;
  const [pending, setPending] = useState(false);
  const attend = use(Attend);
  const waiting = busy || pending;

  function click(event: MouseEvent<HTMLButtonElement>) {
    if (waiting) return event.preventDefault();
    const result = onClick?.(event);
    if (result instanceof Promise) {
      setPending(true);
      void attend(result).finally(() => setPending(false));
    }
  }

  // A busy button keeps its size and its focus, so it is not `disabled`.
  return (
    <button
      type="button"
      className={classes("button", `button-${variant}`, small && "button-small", className)}
      aria-busy={waiting || undefined}
      onClick={click}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
      {waiting && <LoaderCircle className="button-spinner" />}
    </button>
  );
}

/** A button that shows only its icon. The label is its name and its tooltip. */
export function IconButton({ label, className, onClick, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  // Such buttons remove rows. The second click of a double-click would hit the row that has moved up.
  const click = (event: MouseEvent<HTMLButtonElement>) => (event.detail > 1 ? undefined : onClick?.(event));
  return (
    <Button
      variant="ghost"
      className={classes("button-icon", className)}
      aria-label={label}
      title={label}
      onClick={click}
      {...rest}
    />
  );
}
