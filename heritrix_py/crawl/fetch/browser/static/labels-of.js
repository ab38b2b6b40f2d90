// What the link or button around an element says, to the eye and to a screen reader.
(element) => {
  const control = element.closest("a, button, [role=button]") ?? element;
  return [control.textContent, control.value, control.title, control.ariaLabel].filter(Boolean);
}
