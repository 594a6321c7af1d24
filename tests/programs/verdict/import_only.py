"""No leak. Memory grows from the first moment to the last, all of it start-up.

Needs: torch
Expect: clean
"""

import torch
import torch._dynamo

print(torch.ones(3).sum())
