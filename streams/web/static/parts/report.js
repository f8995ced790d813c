// Download a report on the reviews that a page is about.

import { download } from "../core/api.js";
import { h, icon } from "../core/dom.js";
import { currentFilter, isFiltered } from "../core/links.js";
import { ask } from "./dialogs.js";
import { button, field } from "./widgets.js";

const FORMATS = { html: "A web page, to read or print", xlsx: "An Excel workbook" };

export function reportButton({ category, language, product_id } = {}) {
  const open = () => {
    const options = Object.entries(FORMATS).map(([value, name]) => h("option", { value }, name));
    const fields = field("Format", h("select", { name: "format" }, options));
    const reviews = isFiltered() ? "the reviews that the filter keeps" : "the reviews of this page";
    const note = `One file to send on, about ${reviews}. The first can take a minute.`;
    const query = { ...currentFilter(), category, language, product: product_id };
    ask({ title: "Download a report", note, fields, verb: "Download" }, ({ format }) =>
      download(
        "report",
        { ...query, format },
        `${product_id ?? category ?? "reviews"}-report.${format}`,
      ),
    );
  };
  return button([icon("download"), "Report"], open);
}
