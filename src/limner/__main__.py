from limner.cli.main import main

raise SystemExit(main())
