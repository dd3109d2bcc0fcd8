// The form works without this. It adds the count, the time of the last answer, and the two buttons.

const byId = (id) => document.getElementById(id);
const questions = document.querySelectorAll("fieldset");
const DIGITS = "234567ABCDEFGHIJKLMNOPQRSTUVWXYZ"; // in the order in which text sorts

function update() {
  const answered = document.querySelectorAll("label :checked").length;
  byId("progress").textContent = `${answered} of ${questions.length} answered`;
  const time = [...Date.now().toString(32).padStart(9, "0")];
  byId("time").textContent = time.map((digit) => DIGITS[parseInt(digit, 32)]).join("");
  byId("done").textContent = "";
  // As the style rules do, for a browser too old for them.
  for (const input of document.querySelectorAll("input")) {
    byId(`w${input.id.slice(1)}`).style.display = input.checked ? "inline" : "none";
  }
}

byId("copy").addEventListener("click", () => {
  // The newer clipboard interface is often refused to a file.
  getSelection().selectAllChildren(byId("code"));
  const copied = document.execCommand("copy");
  byId("done").textContent = copied ? "Copied. Now paste it into your reply." : "The code is selected: copy it.";
});

byId("save").addEventListener("click", () => {
  const link = document.createElement("a");
  const lines = byId("code").innerText.trim().split(/\s+/);
  link.href = URL.createObjectURL(new Blob([`${lines.join("\r\n")}\r\n`], { type: "text/plain" }));
  link.download = `${document.title.replace("Questions", "Answers").replace(" for ", " from ")}.txt`;
  link.click();
  byId("done").textContent = "Saved. Now attach the file to your reply.";
});

document.addEventListener("change", update);
addEventListener("pageshow", update);
for (const part of document.querySelectorAll("footer, .actions")) part.hidden = false;
update();
