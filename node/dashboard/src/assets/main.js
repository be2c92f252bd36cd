// Pages come whole from the node. Scripts only send forms, and keep the page current.

import { handleBoard } from "./board.js";
import { countDown } from "./clock.js";
import { handleControls } from "./controls.js";
import { handleForms } from "./forms.js";
import { goLive, refreshSoon } from "./live.js";
import { handlePalette } from "./palette.js";

handleControls();
handleForms();
handlePalette();
handleBoard();
countDown(refreshSoon);
goLive();
