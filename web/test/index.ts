// One process and one browser for all tests. tests/html/run makes their input files in the working folder.
import "./names";
import "./profile";
import "./comparison";
import "./edits";
import "./layout";
import "./own_tools";
import "./heap";
import "./dhat";
import "./memcheck";
import "./suppressions";
import "./awkward_files";
import { after } from "node:test";
import { closeBrowser } from "./harness";

after(closeBrowser);
