export const FULL_SCREEN = "(max-width:480px),(max-height:480px)";

const BUBBLE = "M12 3c5 0 9 3.6 9 8s-4 8-9 8c-1 0-2-.1-2.9-.4L4 21l1.2-4.7C3.8 14.9 3 13 3 11c0-4.4 4-8 9-8z";
const CHEVRON = "m5 9.5 7 7 7-7L17.5 8 12 13.5 6.5 8z";

// `all: initial !important` on the host outranks every rule of the host page.
// A panel that has just opened or closed absorbs the second tap of a double tap.
// INK is 1 where white has more contrast than black on the colour, by WCAG's luminance, and 0 elsewhere.
const INK = "clamp(0,(.179 - .2126*r - .7152*g - .0722*b)*1e5,1)";

export const STYLES = `
:host{all:initial!important;direction:inherit!important}
:host::before,:host::after{display:none!important}
.root{--x:calc(var(--aivax-offset-inline,20px) + var(--place)*68px);--y:var(--aivax-offset-block,20px);
--paper:light-dark(#fff,#17181c);color-scheme:light dark;font:15px/1.4 system-ui,sans-serif}
[data-theme=Light]{color-scheme:light}
[data-theme=Dark]{color-scheme:dark}
button{padding:0;border:0;background:none;color:inherit;font:inherit;cursor:pointer}
button:focus-visible{outline:2px solid #fff;box-shadow:0 0 0 4px #111}
.launcher,.panel,.greeting{position:fixed;z-index:var(--aivax-z-index,2147483000);inset-inline-end:var(--x);
bottom:calc(var(--y) + 72px);background:var(--paper);box-shadow:0 0 0 1px #8884,0 8px 32px #0003}
.launcher{display:grid;place-items:center;border-radius:50%;bottom:var(--y);width:56px;height:56px;forced-color-adjust:none;background:var(--primary);color:#fff;
transition:scale .15s}
@supports (color:color(from red srgb r g b)){
.launcher{background:rgb(from var(--primary) r g b/1);color:color(from var(--primary) srgb-linear ${INK} ${INK} ${INK}/1)}}
.launcher:hover{scale:1.06}
.launcher::before{content:"";width:24px;height:24px;scale:1.2;background:currentColor;clip-path:path("${BUBBLE}")}
.open .launcher::before{clip-path:path("${CHEVRON}")}
.badge{position:absolute;top:-4px;inset-inline-end:-4px;min-width:22px;border-radius:11px;direction:ltr;
background:#d0202e;color:#fff;font:700 12px/22px system-ui,sans-serif}
.badge:empty,.open .greeting{display:none}
.greeting{display:flex;max-width:min(300px,100vw - var(--x) - 20px);border-radius:16px;
color:light-dark(#17181c,#f2f2f4)}
.invitation{padding:12px 16px;text-align:start;overflow-wrap:anywhere}
.dismiss{flex:none;width:32px;height:44px;font-size:20px}
.panel{width:min(400px,100vw - var(--x) - 8px);height:min(700px,100dvh - var(--y) - 92px);border-radius:20px;
overflow:hidden;visibility:hidden;opacity:0;translate:0 12px;transition:opacity .15s,translate .15s,visibility 0s .4s}
.open .panel{visibility:visible;opacity:1;translate:0;transition-delay:0s}
.open>*{z-index:calc(var(--aivax-z-index,2147483000) + 1)}
iframe{display:block;width:100%;height:100%;border:0;opacity:0;pointer-events:none}
.ready iframe{opacity:1}
.open iframe{pointer-events:auto;animation:wait .4s}
@keyframes wait{0%,to{pointer-events:none}}
.trouble{position:absolute;inset:0;display:grid;place-content:center;gap:16px;margin:0;padding:32px;text-align:center;
background:var(--paper);color:light-dark(#17181c,#f2f2f4)}
.again{margin:auto;padding:10px 24px;border:1px solid #888;border-radius:22px;font-weight:600}
@media ${FULL_SCREEN}{
.panel{inset:var(--top) 0 auto;width:100%;height:var(--height);border-radius:0;box-shadow:0 0 0 100vmax var(--paper)}
.open.shown .launcher{display:none}}
:host([data-inline]),:host([data-inline]) div{display:grid!important;width:100%!important;height:100%!important;min-height:320px!important}
:host([data-inline]) .panel{all:unset;position:relative}
@media (prefers-reduced-motion:reduce){*{transition:none!important}}
@media print{.root{display:none}}`;
