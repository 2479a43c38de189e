// The launcher and its greeting as the widget draws them, from a chat client's unsaved settings.
import { useContext } from "react";
import { DraftContext, valueAt } from "./draft.jsx";
import "./launcher-preview.css";

/** @param {any} props */
export function LauncherPreview({ path, label }) {
  const { primaryColor, theme, launcherPosition, launcherGreeting } = valueAt(useContext(DraftContext).values, path);
  // The server takes a hex colour without its #.
  const colour = [primaryColor, `#${primaryColor.trim()}`].find((one) => CSS.supports("color", one));
  return (
    <div
      className="launcher-preview"
      data-theme={theme}
      data-position={launcherPosition}
      style={/** @type {any} */ ({ "--primary": colour })}
    >
      {launcherGreeting.trim() && <p dir="auto">{launcherGreeting}</p>}
      <span role="img" aria-label={label} />
    </div>
  );
}
