const add = (parent, html) => document.querySelector(parent)?.insertAdjacentHTML("beforeend", html);

add("nav", ' <a href="/hidden/">Beans</a>');
add("#clock", `It is now ${new Date().toLocaleTimeString()}.`);
add("body", '<div role="dialog"><p>We use one cookie to remember your basket.</p><button>Accept</button></div>');
if (document.querySelector("#notes")) {
  fetch("/notes.json")
    .then((response) => response.json())
    .then((notes) => notes.forEach((note) => add("#notes", `<p>${note}</p>`)));
}
