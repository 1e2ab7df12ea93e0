import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/shell.css';
import './styles/controls.css';
import './styles/notices.css';
import './styles/tables.css';
import './styles/overview.css';
import './styles/details.css';
import { render } from 'preact';
import { App } from './shell/app.tsx';
import { followAddress } from './shell/route.ts';
import { listenForShortcuts } from './shell/shortcuts.tsx';

followAddress();
listenForShortcuts();
render(<App />, document.body);
