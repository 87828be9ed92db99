// Makes one press do one thing, on every control of the pages. The rest of a double click and the
// repeats of a held key are dropped at the window, because they may land on a different control:
// the next item of a list, a dialog's backdrop, or the Stop button that has replaced Send.

const CONTROLS = "button, a[href], summary";

export function dropRepeatedPresses(): void {
  let beganOnControl = false;

  function onMouseDown(event: MouseEvent): void {
    if (event.detail <= 1) {
      beganOnControl = event.target instanceof Element && event.target.closest(CONTROLS) !== null;
    } else if (beganOnControl) {
      // The focus stays where the first click put it. Elsewhere a double click selects a word.
      drop(event);
    }
  }

  addEventListener("mousedown", onMouseDown, { capture: true });
  addEventListener("click", onClick, { capture: true });
  addEventListener("keydown", onKeyDown, { capture: true });
}

/** `detail` counts the clicks of a series, by the user's own setting for a double click. */
function onClick(event: MouseEvent): void {
  if (event.detail > 1) {
    drop(event);
  }
}

/** Space needs no care, since it presses a button only on its release. */
function onKeyDown(event: KeyboardEvent): void {
  const { key, repeat, target, ctrlKey, metaKey } = event;
  const typesLines = target instanceof HTMLTextAreaElement && !ctrlKey && !metaKey;
  if (repeat && (key === "Escape" || (key === "Enter" && !typesLines))) {
    drop(event);
  }
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}
