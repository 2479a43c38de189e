// Starts the chat page with Reflex's state and socket, and without the router that the console needs.
import { options } from "preact";
import { Component, createElement, render } from "preact/compat";
import Page from "$/app/routes/[embed].$[chat_embedded_client]._index.jsx";
import { currentView } from "$/public/chat/view.js";
import { EventLoopProvider, StateProvider } from "$/utils/context";

// Effects run right after a render, as in React. Preact would wait for a paint, which a closed widget never has.
options.requestAnimationFrame = queueMicrotask;

/** Reflex's own boundary would show the visitor a stack trace. */
class Boundary extends Component {
  state = { failed: false };
  static getDerivedStateFromError = () => ({ failed: true });
  // Reflex passes what reaches window.onerror on to the server's log.
  componentDidCatch = (error) => reportError(error);

  render() {
    if (!this.state.failed) return this.props.children;
    const { unavailable, retry = "↻" } = currentView().strings;
    const reload = createElement("button", { className: "aivax-button", onClick: () => location.reload() }, retry);
    const notice = createElement("div", { className: "aivax-closed", role: "alert" }, unavailable, reload);
    return createElement("main", { className: "aivax-chat" }, notice);
  }
}

const page = createElement(Boundary, null, createElement(Page));
render(createElement(StateProvider, null, createElement(EventLoopProvider, null, page)), document.getElementById("root"));
