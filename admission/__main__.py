from admission.cli import main

raise SystemExit(main())
