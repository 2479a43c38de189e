// Cards for products and orders. Several make a row that scrolls sideways.
import { useEffect, useRef, useState } from "react";
import { Glyph } from "./glyph.jsx";

/** @param {{part: import("./types").CardsPart}} props */
export function Cards({ part: { cards, words } }) {
  const row = useRef(/** @type {HTMLUListElement | null} */ (null));
  const [more, setMore] = useState({ previous: false, next: false });

  function measure() {
    if (!row.current) return;
    // Right to left, scrollLeft runs from 0 down.
    const passed = Math.abs(row.current.scrollLeft);
    setMore({ previous: passed > 4, next: passed + row.current.clientWidth < row.current.scrollWidth - 4 });
  }
  useEffect(() => {
    const resizes = new ResizeObserver(measure);
    if (row.current) resizes.observe(row.current);
    return () => resizes.disconnect();
  }, []);

  /** @param {"previous" | "next"} name */
  function arrow(name) {
    const sign = (name === "next") === (document.dir !== "rtl") ? 1 : -1;
    const move = () => row.current?.scrollBy({ left: sign * (row.current.firstElementChild?.clientWidth ?? 0) });
    // The keyboard scrolls the row itself, so the arrows take no Tab stop.
    return (
      <button type="button" tabIndex={-1} hidden={!more[name]} className={`aivax-cards-${name}`} aria-label={words[name]} onClick={move}>
        <Glyph name={name} />
      </button>
    );
  }

  return (
    <div className="aivax-cards">
      <ul ref={row} aria-label={words.label} tabIndex={more.previous || more.next ? 0 : undefined} onScroll={measure}>
        {cards.map((card, index) => (
          <Card key={index} card={card} openLabel={words.open} />
        ))}
      </ul>
      {arrow("previous")}
      {arrow("next")}
    </div>
  );
}

/** @param {{card: import("./types").Card, openLabel: string}} props */
function Card({ card: { title, text, price, details, imageUrl, url, linkLabel }, openLabel }) {
  const [brokenUrl, setBrokenUrl] = useState("");
  const label = linkLabel ?? openLabel;
  return (
    <li className="aivax-card">
      {imageUrl && imageUrl !== brokenUrl && (
        <img loading="lazy" referrerPolicy="no-referrer" src={imageUrl} alt="" onError={() => setBrokenUrl(imageUrl)} />
      )}
      <div className="aivax-card-body">
        <p className="aivax-card-title">
          <bdi>{title}</bdi>
        </p>
        {text && (
          <p className="aivax-card-text" dir="auto">
            {text}
          </p>
        )}
        {details.length > 0 && (
          <dl>
            {details.map((detail, index) => (
              <div key={index}>
                <dt>
                  <bdi>{detail.label}</bdi>
                </dt>
                <dd>
                  <bdi>{detail.value}</bdi>
                </dd>
              </div>
            ))}
          </dl>
        )}
        {price && (
          <p className="aivax-card-price">
            <bdi>{price}</bdi>
          </p>
        )}
      </div>
      {url && (
        <a href={url} title={url} target="_blank" rel="noopener noreferrer nofollow" aria-label={`${label}: ${title}`}>
          <bdi>{label}</bdi>
          <Glyph name="open" />
        </a>
      )}
    </li>
  );
}
