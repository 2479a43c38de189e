// `all: initial !important` on the host outranks every rule of the host page.
// INK is 1 where white has more contrast than black on the colour, by WCAG's luminance, and 0 elsewhere.
const INK = "clamp(0,(.179 - .2126*r - .7152*g - .0722*b)*1e5,1)";

export const STYLES = `
:host{all:initial!important}
.root{--x:var(--aivax-offset-inline,20px);--y:var(--aivax-offset-block,20px);color-scheme:light dark}
.launcher,.panel{position:fixed;z-index:var(--aivax-z-index,2147483000);inset-inline-end:var(--x)}
.launcher{inset-block-end:var(--y);width:56px;height:56px;padding:0;border:0;border-radius:50%;cursor:pointer;
display:grid;place-items:center;background:var(--primary);color:#fff;
box-shadow:0 2px 6px #0002,0 8px 28px #0003;transition:scale .15s}
@supports (color:color(from red srgb r g b)){
.launcher{color:color(from var(--primary) srgb-linear ${INK} ${INK} ${INK}/1)}}
.launcher:hover{scale:1.06}
.launcher:focus-visible{outline:2px solid #fff;box-shadow:0 0 0 4px #111}
svg{grid-area:1/1;width:28px;height:28px;transition:opacity .15s,rotate .2s}
.bubble{fill:currentColor}
.chevron{fill:none;stroke:currentColor;stroke-width:2.4;stroke-linecap:round;stroke-linejoin:round;opacity:0;rotate:-60deg}
.open .bubble{opacity:0;rotate:40deg}
.open .chevron{opacity:1;rotate:0deg}
.panel{inset-block-end:calc(var(--y) + 72px);width:400px;height:min(700px,100dvh - var(--y) - 92px);
border-radius:20px;overflow:hidden;background:light-dark(#fff,#17181c);
box-shadow:0 0 0 1px #8883,0 16px 56px #0003;visibility:hidden;opacity:0;translate:0 12px;
transition:opacity .18s,translate .18s,visibility 0s .18s}
.open .panel{visibility:visible;opacity:1;translate:0;transition-delay:0s}
iframe{display:block;width:100%;height:100%;border:0}
@media (max-width:480px),(max-height:480px){
.panel{inset:0;width:100%;height:100%;border-radius:0}
.open.ready .launcher{display:none}}
@media (prefers-reduced-motion:reduce){*{transition:none!important}}
@media print{.root{display:none}}`;
