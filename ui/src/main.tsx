// Starts the pages: signs in, then draws the app.

import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { dropRepeatedPresses } from "./controls/one-press";
import { App } from "./shell/App";
import { startSignIn } from "./sign-in/sign-in";
import "./styles.css";

dropRepeatedPresses();
startSignIn();

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
}
