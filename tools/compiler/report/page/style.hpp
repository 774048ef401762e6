#pragma once

namespace kilonet::compiler::page {

/// A class of colour sets --c, which bars, boxes and dots take.
inline constexpr const char* kStyle = R"(
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1c2430; --soft: #5c6675;
  --rule: #e2e5ea; --link: #1f5fbf; --good: #1a7f4b; --bad: #c62f2f }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161c; --card: #1b212a; --ink: #e6e9ee; --soft: #9ba5b4; --rule: #303946;
    --link: #82b1ff; --good: #4cc38a; --bad: #ff7b72 }
}
.k0 { --c: #3b7dd8 } .k1 { --c: #e8912d } .k2 { --c: #1fa892 } .k3 { --c: #cf5f9b }
.k4 { --c: #8a6bd6 } .k5 { --c: #9aa82c } .other { --c: #8b95a3 } .port { --c: var(--ink) }
.state { --c: #a9744a } .workspace { --c: #e04b4b }
.good { --c: var(--good) } .bad { --c: var(--bad); color: var(--bad) }

* { box-sizing: border-box }
body { max-width: 980px; margin: 0 auto; padding: 28px 20px; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums;
  overflow-wrap: anywhere }
h1 { margin: 0; font-size: 28px }
h2 { margin: 0; font-size: 19px }
p { margin: 4px 0 14px; color: var(--soft) }
a { color: var(--link); text-decoration: none }
a:hover { text-decoration: underline }
code { font-size: 13px; color: var(--ink) }
nav { display: flex; flex-wrap: wrap; gap: 4px 20px }
footer, .note, .legend { font-size: 13px; color: var(--soft) }
section, dl div { background: var(--card); border: 1px solid var(--rule); border-radius: 10px }
section { margin: 16px 0; padding: 18px 20px }
section > :last-child { margin-bottom: 0 }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 10px }
dl div { padding: 12px 14px; font-size: 13px; color: var(--soft) }
dd { margin: 0 }
dd b { display: block; font-size: 22px; color: var(--ink) }
.notice { margin-top: 10px; padding: 10px 14px; border-radius: 6px; background: var(--page);
  color: var(--ink) }

table { width: 100%; table-layout: fixed; border-collapse: collapse; font-size: 14px }
th { text-align: left; font-size: 12px; color: var(--soft); vertical-align: bottom }
th, td { padding: 6px 0 6px 16px }
th:first-child, td:first-child { padding-left: 0 }
td { border-top: 1px solid var(--rule) }
summary { padding: 8px 0; color: var(--link); cursor: pointer; font-size: 14px }
.number { width: 124px; text-align: right; white-space: nowrap }
.short, .wide { width: 88px }
.shares { width: 28% }
.share { display: grid; grid-template-columns: 52px 1fr; gap: 0 8px; align-items: center }
.share > :first-child { text-align: right; white-space: nowrap }
.part { width: 110px } .result { width: 110px }
.usage { font-size: 13px }
.verdict { padding: 1px 10px; border-radius: 10px; background: var(--c); color: var(--card);
  font-size: 13px; white-space: nowrap }
.bar { display: block; height: 8px; border-radius: 4px; background: var(--rule); overflow: hidden }
.bar span { display: block; height: 100%; min-width: 2px; background: var(--c) }
.stack { display: flex; gap: 1px; height: 20px; border-radius: 5px; overflow: hidden }
.stack span { background: var(--c) }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin-top: 8px }
.key::before { content: ''; display: inline-block; width: 10px; height: 10px; margin-right: 6px;
  border-radius: 2px; background: var(--c) }
.dot::before { border-radius: 5px }
.line::before { width: 16px; height: 2px; vertical-align: middle }
.label, .name { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.label { display: block }
.name { color: var(--soft); font-size: 13px; unicode-bidi: isolate }

.chart { height: 320px; padding: 10px 0 24px 64px }
#error .chart { height: 230px }
svg { display: block; width: 100%; height: 100%; overflow: visible }
text { font-size: 11px; fill: var(--soft); text-anchor: middle }
.level { text-anchor: end }
.inside { fill: var(--ink); pointer-events: none }
.grid { stroke: var(--rule) }
rect { fill: var(--c); fill-opacity: .35; stroke: var(--c) }
rect.port { fill-opacity: .15 }
rect:hover { fill-opacity: .7 }
circle { fill: var(--c) }
.so-far { stroke: var(--ink); stroke-width: 2; stroke-linecap: round }

.graph { display: flex; gap: 8px }
.rail { position: relative; flex: none; max-width: 22% }
.rail svg { position: absolute }
.edge, .node { fill: none; stroke-linecap: round; vector-effect: non-scaling-stroke }
.edge { stroke: #8b95a3; stroke-width: 1.5 }
.node { stroke: var(--c); stroke-width: 11 }
ol { flex: 1; min-width: 0; margin: 0; padding: 0; font-size: 13px }
li { display: grid; grid-template-columns: 4fr 6fr 4fr 190px; gap: 0 12px; height: 30px;
  align-content: center; padding: 0 6px; border-radius: 5px; scroll-margin: 30vh }
li > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
li:nth-child(odd) { background: var(--page) }
li:target { outline: 2px solid var(--link) }
li i { font-weight: normal; color: var(--soft) }
.cost { text-align: right; color: var(--soft) }

@media (max-width: 860px) {
  li { grid-template-columns: 1fr auto; height: 46px }
  li .name { grid-area: 2 / 1 }
  .format { text-align: right }
}
@media (max-width: 560px) {
  body { padding: 16px 8px }
  section { padding: 14px 12px }
  h1 { font-size: 22px }
  dd b { font-size: 19px }
  table { font-size: 13px }
  th, td { padding-left: 8px }
  .wide, .cost { display: none }
  .number { width: 96px; white-space: normal } .short { width: 72px; font-size: 12px }
  th.short { font-size: 11px; white-space: nowrap }
  .shares { width: 68px; padding-left: 16px } .share { display: block }
  .part { width: 74px } .result { width: 60px } .usage { font-size: 12px }
  .label > * { display: block; overflow: hidden; text-overflow: ellipsis }
  li { height: 54px; grid-template-columns: 1fr; font-size: 12px; line-height: 1.25 }
  li .name { font-size: 12px }
  .format { text-align: left }
}
)";

}  // namespace kilonet::compiler::page
