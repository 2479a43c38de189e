// Stubs for the libraries that Reflex imports and the chat page does not use.
import { createElement } from "react";

// @emotion/react. The build refuses a `css` prop, which is all that its jsx adds.
export const jsx = createElement;

// mergician. It deeply merges the props that a Radix parent gives its child, and the chat has no Radix.
export const mergician = (given, own) => ({ ...given, ...own });

// react-router. A chat page never changes its address.
const address = { pathname: location.pathname, search: location.search, hash: location.hash };
const params = {};
const navigate = (path) => location.assign(path);
export const useLocation = () => address;
export const useParams = () => params;
export const useNavigate = () => navigate;
export const useSearchParams = () => [new URLSearchParams(address.search)];
export const Link = ({ to, ...props }) => createElement("a", { href: to, ...props });

// Reflex's upload helper. Files go to the chat's own route.
export function uploadFiles() {
  throw new Error("rx.upload is left out of the chat's bundle.");
}

// universal-cookie. The build refuses an rx.Cookie.
export default class Cookies {}
