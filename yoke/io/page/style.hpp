#pragma once

#include <yoke/io/page/markup.hpp>

namespace yoke::io::detail::page {

/// The look of every page and of its charts.
inline constexpr Pattern<0> style = R"css(
:root { color-scheme: only light; --text: #1d2630; --quiet: #5b6672; --rule: #dde1e6;
  --ground: #f1f3f5; --data: #2b3a4a; --model: #d1492e; --band: #f3cfc5; }
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { max-width: 1000px; margin: 0 auto; padding: 48px 24px; background: #fff; color: var(--text);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif;
  overflow-wrap: anywhere; }
h1 { margin: 0 0 6px; font-size: 28px; line-height: 1.2; font-weight: 600; letter-spacing: -.01em; }
h2 { margin: 40px 0 12px; padding-top: 16px; border-top: 1px solid var(--rule); font-size: 19px;
  font-weight: 600; break-after: avoid; }
h3 { margin: 0; font-size: 15px; font-weight: 600; }
p { margin: 0 0 16px; max-width: 50em; color: var(--quiet); break-inside: avoid; }
h2 + p { break-after: avoid; }
footer { margin-top: 48px; font-size: 12px; color: var(--quiet); }
.warning { max-width: none; margin: 8px 0; padding: 9px 14px; border-left: 3px solid #d99a1c;
  background: #fdf6e5; color: var(--text); }

.facts { display: grid; grid-template-columns: repeat(4, minmax(0, 1fr)); gap: 12px;
  margin: 0 0 12px; break-inside: avoid; }
.facts div { padding: 12px 14px; border: 1px solid var(--rule); border-radius: 6px; }
.facts dt, .facts dd { margin: 0; font-size: 13px; color: var(--quiet); }
.facts dt + dd { font-size: 21px; line-height: 1.4; color: var(--text); }

table { min-width: calc(50% - 6px); margin: 20px 0 0; border-collapse: collapse; font-size: 14px;
  font-variant-numeric: tabular-nums; break-inside: avoid; }
th, td { padding: 6px 14px; border-bottom: 1px solid var(--rule); text-align: right; }
th { font-size: 13px; font-weight: 400; color: var(--quiet); }
td + td { white-space: nowrap; }
tr > :first-child { text-align: left; }
.lists { display: grid; grid-template-columns: repeat(auto-fit, minmax(270px, 1fr)); gap: 24px 36px;
  margin-top: 12px; align-items: start; }
.lists table { width: 100%; margin: 0; }
.lists th, .lists td { padding: 5px 6px; }
.lists th + th { white-space: nowrap; }
td i { display: inline-block; width: 10px; height: 10px; margin-right: 8px; border-radius: 50%; }

.figures { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 32px 36px; }
figure { margin: 0; break-inside: avoid; }
figure:only-child { grid-column: 1 / -1; justify-self: center; width: min(100%, 620px); }
figcaption { margin-top: 6px; font-size: 13px; color: var(--quiet); }
.keys { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 4px 0 0; padding: 0;
  list-style: none; font-size: 13px; }
.keys i { display: inline-block; width: 16px; margin-right: 6px; vertical-align: middle; }
i.data { width: 8px; height: 8px; border-radius: 50%; background: var(--data); }
i.model { border-top: 2px solid var(--model); }
i.band { height: 10px; background: var(--band); }
i.guide { border-top: 1px dashed var(--quiet); }

.chart { display: block; width: 100%; }
text { font-size: 11px; fill: var(--quiet); text-anchor: middle; }
text.title { font-size: 12px; fill: var(--text); }
text.start { text-anchor: start; }
text.end { text-anchor: end; }
path { fill: none; stroke-linecap: round; stroke-linejoin: round; }
circle { stroke: #fff; stroke-width: .5; }
.ground { fill: var(--ground); }
.grid { stroke: #fff; }
.tick { stroke: #9aa3ad; }
.cells { image-rendering: pixelated; }
path.data { stroke: var(--data); opacity: .8; }
path.model { stroke: var(--model); stroke-width: 1.8; }
path.band { fill: var(--band); stroke: var(--band); }
path.guide { stroke: var(--quiet); stroke-dasharray: 3 4; }
.areas { overflow: visible; shape-rendering: crispEdges; }

.network circle { stroke-width: 1; }
.network text { font-size: 24px; font-weight: 600; fill: var(--text); stroke: #fff; stroke-width: 6;
  stroke-opacity: .85; stroke-linejoin: round; paint-order: stroke; pointer-events: none; }

.wide { overflow-x: auto; }
text.panel { font-size: 14px; font-weight: 600; fill: var(--text); }
.swatch { font-size: 14px; }
text.moment { font-size: 12px; fill: var(--model); }
path.moment { stroke: var(--model); stroke-width: 1.5; stroke-dasharray: 4 4; }
path.halo { stroke: #fff; stroke-width: 3.5; opacity: .8; }

@media screen and (max-width: 720px) {
  body { padding: 24px 16px; }
  h1 { font-size: 23px; }
  table { width: 100%; }
  th, td { padding: 6px; }
  text { font-size: 12px; }
  .facts { grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 8px; margin-bottom: 8px; }
  .facts dt + dd { font-size: 18px; }
  .figures { grid-template-columns: minmax(0, 1fr); }
  .wide .chart { width: 800px; }
}
@media print {
  body { padding: 0; font-size: 13px; }
  h2 { margin-top: 24px; }
  .facts dt + dd { font-size: 17px; }
  .figures { gap: 16px 24px; }
  figure:only-child { width: 400px; }
  figcaption, .keys, .facts dt, .facts dd { font-size: 11px; }
}
)css";

}  // namespace yoke::io::detail::page
