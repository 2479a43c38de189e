import { useLocation } from "react-router";
import { readerZone } from "./address.js";

/** @param {URLSearchParams} query */
function fitToReader(query) {
  if (!query.has("tz")) query.set("tz", readerZone());
  // Excel splits at semicolons wherever the decimal mark is a comma.
  if ((0.5).toLocaleString().includes(",")) query.set("separator", "semicolon");
  return query;
}

/** @param {any} props */
export const CsvLink = ({ address, children }) => (
  <a className="button" href={`${address}?${fitToReader(new URLSearchParams())}`} download>
    {children}
  </a>
);

/** `children` is the icon, and `problem` what is wrong with the filter.
 * @param {any} props */
export function ExportLinks({ address, conversation, problem, words, children }) {
  const { search } = useLocation();
  const query = new URLSearchParams(conversation ? { id: conversation } : search);
  query.delete("cursor");
  fitToReader(query);
  return ["csv", "jsonl"].map((ending) =>
    problem ? (
      <button key={ending} type="button" className="button unavailable" title={problem} disabled>
        {children}
        {words[ending]}
      </button>
    ) : (
      <a key={ending} className="button" href={`${address}.${ending}?${query}`} download>
        {children}
        {words[ending]}
      </a>
    ),
  );
}
