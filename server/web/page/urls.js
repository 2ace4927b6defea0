// The server's URLs and the page's own. All are relative, so a proxy may put them under any prefix.

const path = (...parts) => parts.filter(Boolean).map(encodeURIComponent).join("/");

function query(parameters = {}) {
  const text = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return text && `?${text}`;
}

/** A file of a release, of a product, or with neither of the fleet. */
export function fileUrl({ product, release }, file, parameters) {
  const folder = product ? path("products", product, release && "releases", release) : "fleet";
  return `${folder}/${file}${query(parameters)}`;
}

export const libraryUrl = (subject, target, extension) =>
  fileUrl(subject, `libraries/${path(target)}.${extension}`);

export const NO_ANSWER = 0;

/** Throws an Error with the server's message and the `status`. */
export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw Object.assign(new Error("The server does not answer."), { status: NO_ANSWER });
  });
  if (response.ok) return response;
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

export const fetchJson = async (url) => (await request(url)).json();

export const pages = {
  fleet: () => "#/",
  types: (product) => (product ? `#/${path("products", product, "types")}` : "#/types"),
  cell: (product, { domain, op, type }) =>
    `#/${path(product && "products", product, "users")}${query({ domain, op, type })}`,
  product: (product, tab, parameters) => `#/${path("products", product, tab)}${query(parameters)}`,
  member: (product, name) => `#/${path("products", product, "member")}${query({ name })}`,
  release: (product, release, parameters) =>
    `#/${path("products", product, "releases", release)}${query(parameters)}`,
  upgrade: (product, parameters) => `#/${path(product && "products", product, "upgrade")}${query(parameters)}`,
  builds: (key) => `#/${path("builds", key)}`,
};

export const go = (page) => location.assign(page);
